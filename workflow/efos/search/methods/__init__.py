"""Search methods. Each file is one, and has `search(objective, options) -> Outcome`."""

from efos.plugins import check_name, names


def method_names() -> list[str]:
    return names(__name__)


def check_method(name: str) -> str:
    return check_name("method", name, method_names())
