"""A JSON schema in a file, as the shape of an answer."""

import json
from pathlib import Path
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from magent.api.answers import Shape
from magent.config.errors import SettingsError
from magent.content.text import decode_json, one_line


def read_schema(file: Path) -> Shape[Any]:
    try:
        schema = json.loads(file.read_bytes())
        if not isinstance(schema, dict):
            raise SettingsError(f"The schema in {file} must be a JSON object.")
        dialect = validator_for(schema, Draft202012Validator)
        dialect.check_schema(schema)
    except OSError as error:
        raise SettingsError(f"Cannot read the schema {file}: {error.strerror}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise SettingsError(f"{file} holds no JSON schema: {error}.") from None
    except SchemaError as error:
        raise SettingsError(f"Fix {error.json_path} in {file}: {error.message}.") from None
    validator = dialect(schema, registry=Registry())  # by default it would fetch a `$ref`'s URL

    def decode(text: str) -> Any:
        value = decode_json(text, msgspec.json.Decoder())
        try:
            misfit = best_match(validator.iter_errors(value))
        except Unresolvable as error:
            raise SettingsError(f"{file} refers to {error.ref}, which is not in it.") from None
        if misfit:
            raise msgspec.DecodeError(f"{one_line(misfit.message, 400)} - at `{misfit.json_path}`")
        return value

    return Shape(schema, decode)
