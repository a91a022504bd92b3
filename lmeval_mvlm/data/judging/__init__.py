"""The rules that find faults in a translation, for `mvlm check`, `mvlm translate` and reports."""
