"""Acting, written once to the Array API standard: JAX, NumPy and ONNX all run this code."""
