"""ONNX sessions and network weights."""
