"""The options and the verbs that the dashboard, the command line and Python share."""
