"""Labels in a CSV or a workbook."""
