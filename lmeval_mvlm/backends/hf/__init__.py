"""The engine behind `mvlm-hf`: any transformers image-text-to-text model, on CPU or CUDA."""
