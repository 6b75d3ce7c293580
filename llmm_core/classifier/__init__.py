"""The whole way from files to verdicts: settings, fitting, scoring, explaining, saving."""
