# 100 of exactly this helmet, for at most $2,500. run.mjs adds deliver_by: the coming Friday.
items:
  - gtin: "2000000001005"
    quantity: 100
target: 2200
walk_away: 2500
currency: USD
buyer_type: business
