"""Degree progress and plans to graduation. Whatever a person could get wrong raises `InputError`."""
