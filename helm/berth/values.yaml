# The chart has no values. docs/operations.md says how to run Berth under its service accounts.
{}
