"""Firmware and bitstreams for the designs that run on boards."""
