"""Made-up credentials, in parts so that no scanner takes them for real."""

import base64
import random
import textwrap

TOKEN = "ghp_" + "MadeUp" * 6
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(200)).decode(), 64)
KEY_LINES = ["-----BEGIN RSA PRIVATE " + "KEY-----", *BODY, "-----END RSA PRIVATE " + "KEY-----"]
KEY = "\n".join(KEY_LINES) + "\n"
VALUE = "m4deUp9v4lu3xYz1"
