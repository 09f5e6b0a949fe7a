"""Many inputs on an executor."""
