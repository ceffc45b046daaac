"""Evaluation, analysis and reports: what a scientist runs away from the gateway."""
