from django.dispatch import Signal

# Sent after a whole or partial sync has been committed, with `partial`. `Activity` may have changed.
sync_finished = Signal()
