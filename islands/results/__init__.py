"""The result file, and its views: the summary, the report, predictions and exports."""
