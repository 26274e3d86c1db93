"""Shims without which valid programs fail on the device."""
