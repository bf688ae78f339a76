"""The tables and figures of both papers, measured again. See `framework` for how to add one."""
