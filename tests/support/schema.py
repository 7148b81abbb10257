"""Checks the daemon's messages against the published ACP schema."""

import functools
import json

from jsonschema import Draft202012Validator

from tests.support.data import DATA


@functools.cache
def _validator(method, is_response):
    path = DATA / "acp" / ("schema.unstable.json" if method == "session/fork" else "schema.json")
    if not path.exists() or method.startswith("_"):
        return None
    definitions = json.loads(path.read_text())["$defs"]
    (name,) = (
        name
        for name, entry in definitions.items()
        if entry.get("x-method") == method and name.endswith("Response") == is_response
    )
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": definitions})


def validate(method, body, is_response=False):
    if validator := _validator(method, is_response):
        validator.validate(body)
