"""Writing computations as ONNX graphs. Importing this does not load onnx."""
