"""Tests of cukit.exe under Wine. A package, so that its names stay apart from those of tests/e2e."""
