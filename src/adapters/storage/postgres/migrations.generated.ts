// Generated from migrations/postgres by `npm run generate`.
export const migrations: readonly (readonly string[])[] = [
  [
    "CREATE TABLE \"negotiations\" (\n\t\"id\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"revision\" bigint NOT NULL,\n\t\"state\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"events\" (\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL,\n\t\"revision\" bigint NOT NULL,\n\t\"event\" text COLLATE \"C\" NOT NULL,\n\tCONSTRAINT \"events_negotiation_id_revision_pk\" PRIMARY KEY(\"negotiation_id\",\"revision\")\n);",
    "CREATE TABLE \"answers\" (\n\t\"key\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"fingerprint\" text COLLATE \"C\" NOT NULL,\n\t\"status\" bigint NOT NULL,\n\t\"body\" text COLLATE \"C\" NOT NULL,\n\t\"keep_until\" bigint NOT NULL\n);",
    "CREATE TABLE \"nonces\" (\n\t\"key\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"message\" text COLLATE \"C\" NOT NULL,\n\t\"keep_until\" bigint NOT NULL\n);",
    "CREATE TABLE \"codes\" (\n\t\"code\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"holds\" (\n\t\"order_id\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"budgets\" (\n\t\"day\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"spent\" bigint NOT NULL\n);",
    "CREATE TABLE \"settings\" (\n\t\"name\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"value\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"blocks\" (\n\t\"agent\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"since\" bigint NOT NULL\n);",
    "CREATE TABLE \"reputations\" (\n\t\"agent\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"score\" bigint NOT NULL,\n\t\"deals\" bigint NOT NULL\n);",
    "CREATE TABLE \"jobs\" (\n\t\"id\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"kind\" text COLLATE \"C\" NOT NULL,\n\t\"lane\" bigint NOT NULL,\n\t\"payload\" text COLLATE \"C\" NOT NULL,\n\t\"run_at\" bigint NOT NULL,\n\t\"revision\" bigint NOT NULL,\n\t\"attempts\" bigint NOT NULL,\n\t\"last_error\" text COLLATE \"C\"\n);",
    "CREATE TABLE \"catalog_state\" (\n\t\"id\" bigint PRIMARY KEY NOT NULL,\n\t\"active\" bigint NOT NULL,\n\t\"currency\" text COLLATE \"C\",\n\t\"stale_at\" bigint,\n\t\"summary\" text COLLATE \"C\",\n\t\"failure\" text COLLATE \"C\",\n\t\"pending\" bigint NOT NULL,\n\t\"pending_source\" text COLLATE \"C\" NOT NULL,\n\t\"pending_currency\" text COLLATE \"C\" NOT NULL,\n\t\"revision\" bigint NOT NULL\n);",
    "CREATE TABLE \"catalog_batches\" (\n\t\"batch\" bigint PRIMARY KEY NOT NULL,\n\t\"skus\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"products\" (\n\t\"sku\" text COLLATE \"C\" NOT NULL,\n\t\"since\" bigint NOT NULL,\n\t\"until\" bigint,\n\t\"gtin\" text COLLATE \"C\",\n\t\"mpn\" text COLLATE \"C\",\n\t\"words\" text COLLATE \"C\" NOT NULL,\n\t\"body\" text COLLATE \"C\" NOT NULL,\n\tCONSTRAINT \"products_sku_since_pk\" PRIMARY KEY(\"sku\",\"since\")\n);",
    "CREATE TABLE \"daily_totals\" (\n\t\"currency\" text COLLATE \"C\" NOT NULL,\n\t\"day\" text COLLATE \"C\" NOT NULL,\n\t\"shard\" bigint NOT NULL,\n\t\"offers\" bigint NOT NULL,\n\t\"accepts\" bigint NOT NULL,\n\t\"redemptions\" bigint NOT NULL,\n\t\"revenue\" bigint NOT NULL,\n\t\"discount\" bigint NOT NULL,\n\t\"margin\" bigint NOT NULL,\n\t\"margin_base\" bigint NOT NULL,\n\tCONSTRAINT \"daily_totals_currency_day_shard_pk\" PRIMARY KEY(\"currency\",\"day\",\"shard\")\n);",
    "CREATE TABLE \"rankings\" (\n\t\"board\" text COLLATE \"C\" NOT NULL,\n\t\"name\" text COLLATE \"C\" NOT NULL,\n\t\"title\" text COLLATE \"C\" NOT NULL,\n\t\"score\" bigint NOT NULL,\n\t\"deals\" bigint NOT NULL,\n\t\"units\" bigint NOT NULL,\n\t\"discount\" bigint NOT NULL,\n\t\"bids\" bigint NOT NULL,\n\t\"asks\" bigint NOT NULL,\n\tCONSTRAINT \"rankings_board_name_pk\" PRIMARY KEY(\"board\",\"name\")\n);",
    "CREATE TABLE \"search_terms\" (\n\t\"term\" text COLLATE \"C\" NOT NULL,\n\t\"stage\" text COLLATE \"C\" NOT NULL,\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL,\n\tCONSTRAINT \"search_terms_term_stage_negotiation_id_pk\" PRIMARY KEY(\"term\",\"stage\",\"negotiation_id\")\n);",
    "CREATE TABLE \"waiting_reviews\" (\n\t\"key\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE INDEX \"answers_keep_until\" ON \"answers\" USING btree (\"keep_until\");",
    "CREATE INDEX \"nonces_keep_until\" ON \"nonces\" USING btree (\"keep_until\");",
    "CREATE INDEX \"codes_negotiation\" ON \"codes\" USING btree (\"negotiation_id\");",
    "CREATE INDEX \"holds_negotiation\" ON \"holds\" USING btree (\"negotiation_id\");",
    "CREATE INDEX \"jobs_due\" ON \"jobs\" USING btree (\"lane\",\"run_at\");",
    "CREATE INDEX \"jobs_attempts\" ON \"jobs\" USING btree (\"attempts\");",
    "CREATE INDEX \"products_gtin\" ON \"products\" USING btree (\"gtin\") WHERE gtin is not null;",
    "CREATE INDEX \"products_mpn\" ON \"products\" USING btree (\"mpn\") WHERE mpn is not null;",
    "CREATE INDEX \"rankings_score\" ON \"rankings\" USING btree (\"board\",\"score\",\"name\");"
  ],
  [
    "CREATE TABLE \"long_lived\" (\n\t\"negotiation_id\" text COLLATE \"C\" PRIMARY KEY NOT NULL\n);",
    "CREATE TABLE \"policies\" (\n\t\"version\" bigint PRIMARY KEY NOT NULL,\n\t\"policy\" text COLLATE \"C\" NOT NULL\n);",
    "CREATE TABLE \"changes\" (\n\t\"subject\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"id\" text COLLATE \"C\" NOT NULL,\n\t\"status\" text COLLATE \"C\" NOT NULL,\n\t\"fingerprint\" text COLLATE \"C\" NOT NULL,\n\t\"change\" text COLLATE \"C\" NOT NULL,\n\t\"settings\" text COLLATE \"C\"\n);",
    "CREATE TABLE \"stock_sales\" (\n\t\"sku\" text COLLATE \"C\" PRIMARY KEY NOT NULL,\n\t\"figure\" bigint NOT NULL,\n\t\"sold\" bigint NOT NULL,\n\t\"counted\" bigint NOT NULL,\n\t\"sold_at\" bigint NOT NULL\n);",
    "CREATE TABLE \"stock_claims\" (\n\t\"negotiation_id\" text COLLATE \"C\" NOT NULL,\n\t\"sku\" text COLLATE \"C\" NOT NULL,\n\t\"held\" bigint NOT NULL,\n\t\"level\" bigint NOT NULL,\n\tCONSTRAINT \"stock_claims_negotiation_id_sku_pk\" PRIMARY KEY(\"negotiation_id\",\"sku\")\n);",
    "ALTER TABLE \"products\" ADD COLUMN \"held\" text COLLATE \"C\";",
    "ALTER TABLE \"products\" ADD COLUMN \"proposed\" text COLLATE \"C\";",
    "CREATE INDEX \"stock_claims_held\" ON \"stock_claims\" USING btree (\"sku\") WHERE held > 0;",
    "CREATE INDEX \"products_held\" ON \"products\" USING btree (\"sku\") WHERE held is not null;"
  ]
];
