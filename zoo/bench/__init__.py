"""Measuring cost: parameters, multiply-accumulates, latency and memory."""
