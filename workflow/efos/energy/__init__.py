"""The meter, power sources and other tools' logs."""
