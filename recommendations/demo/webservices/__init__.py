"""A stand-in for Moodle's web services, with invented people. `serve(synthetic_site(folder))` starts one.

It needs no Django settings.
"""
