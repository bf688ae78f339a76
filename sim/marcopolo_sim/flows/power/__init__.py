"""Energy and area, estimated from netlists."""
