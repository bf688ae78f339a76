"""The experiments of Miyazaki's thesis, one module for each chapter or question."""
