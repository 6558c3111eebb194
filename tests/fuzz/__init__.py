"""Fuzzing: see fuzz.h for the targets, seeds.py for their inputs, and campaign.py."""
