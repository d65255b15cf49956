"""Search spaces: a finite, ordered list of values for each parameter."""

Value = bool | int | float | str | tuple[int, ...] | tuple[float, ...]
Setting = dict[str, Value]
