"""Gymnasium behind one small interface: spaces, masks, batches and the ends of episodes."""
