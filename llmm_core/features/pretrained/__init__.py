"""DINOv2 on onnxruntime, for the optional extra `deep`. Importing this loads neither."""
