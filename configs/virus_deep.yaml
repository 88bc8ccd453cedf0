title: Virus on a pretrained network's features (needs graslab[deep])
protocol: virus
methods:
  - projection-ridge
  - network-span-10: {method: projection-ridge, dimension: 10}
  - mean
parameters:
  features: {network: {model: facebook/dinov2-small}}
  size: 112x112
  precision: float32  # so that every processor gives the stored results
tune:
  projection-ridge.dimension: [1, 2, 5, 10, 20]
