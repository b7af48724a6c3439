"""The form, its answers and the request document. Nothing here waits, serves or stores."""
