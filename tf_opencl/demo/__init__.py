"""Caffe's LeNet, and the data to train it on."""
