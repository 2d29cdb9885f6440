"""The parts of bench/validate.py."""
