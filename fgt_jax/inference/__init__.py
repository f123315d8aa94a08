"""Prediction. Nothing here imports training code."""
