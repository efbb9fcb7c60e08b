"""Degree progress and plans to graduation.

Other apps call `progress`, `services`, `editing` and `boards`, which load no numerical library until they are used.
Whatever a person could get wrong raises `InputError`.
"""
