"""What the system tests and the benchmark share. It does not import pytest."""
