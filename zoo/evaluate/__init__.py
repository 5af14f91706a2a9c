"""Scoring models and baselines on folders of pairs."""
