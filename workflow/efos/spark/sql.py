"""Users' text inside Spark SQL and paths."""

import re
from pathlib import Path


def literal(text: str) -> str:
    """Escapes everything, since Spark expands `${...}` and `__THIS__` even between quotes."""
    return "'" + re.sub(r"[^A-Za-z0-9 .-]", lambda c: f"\\U{ord(c[0]):08X}", text) + "'"


def identifier(name: str) -> str:
    quoted = "`" + name.replace("`", "``") + "`"
    return f"IDENTIFIER({literal(quoted)})" if "${" in name or "__THIS__" in name else quoted


def uri(path: Path) -> str:
    """For Spark's readers, which take a path as a glob."""
    return "file://" + re.sub(r"[][{}*?\\]", r"\\\g<0>", str(path.absolute()))
