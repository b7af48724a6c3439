"""Patterns from an agent run on pydantic-core's engine, which cannot backtrack."""

from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema


@lru_cache(maxsize=16)
def _compile(pattern: str) -> SchemaValidator:
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def _from_start(pattern: str) -> str:
    return f"^(?:{pattern})"


def check_pattern(pattern: str) -> str:
    """Return a usable pattern unchanged, or raise `ValueError` to say what is wrong with it."""
    try:
        _compile(pattern)  # alone too: "a)(b" compiles once it is wrapped
        _compile(_from_start(pattern))
    except SchemaError as error:
        cause = str(error).splitlines()[-1].strip().removeprefix("error: ")[:200]
        raise ValueError(
            f"is not a usable regular expression ({cause}). "
            "Write it without look-around or backreferences"
        ) from None
    return pattern


def matches(pattern: str, text: str) -> bool:
    """Whether `text` matches from its start, as with `re.match`."""
    return _compile(_from_start(pattern)).isinstance_python(text)
