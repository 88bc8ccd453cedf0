title: ETH-80 on a pretrained network's features (needs graslab[deep])
protocol: eth80
methods: [projection-ridge, mean]
parameters:
  features: {network: {model: facebook/dinov2-small}}
  size: 112x112
tune:
  dimension: [2, 3, 5, 10]
