store:
  name: Example Appliances
  url: https://shop.example
  currency: USD
  market: US-NY

# The Worker does not read this file. `agent-offers import` sends it.
catalog: products.csv

policy:
  max_discount: 15%
  min_margin: 20%
