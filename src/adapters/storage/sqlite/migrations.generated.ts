// Generated from migrations/sqlite by `npm run generate`.
export const migrations: readonly (readonly string[])[] = [
  [
    "CREATE TABLE `negotiations` (\n\t`id` text PRIMARY KEY NOT NULL,\n\t`revision` integer NOT NULL,\n\t`state` text NOT NULL\n);",
    "CREATE TABLE `events` (\n\t`negotiation_id` text NOT NULL,\n\t`revision` integer NOT NULL,\n\t`event` text NOT NULL,\n\tPRIMARY KEY(`negotiation_id`, `revision`)\n) WITHOUT ROWID;",
    "CREATE TABLE `answers` (\n\t`key` text PRIMARY KEY NOT NULL,\n\t`fingerprint` text NOT NULL,\n\t`status` integer NOT NULL,\n\t`body` text NOT NULL,\n\t`keep_until` integer NOT NULL\n);",
    "CREATE INDEX `answers_keep_until` ON `answers` (`keep_until`);",
    "CREATE TABLE `nonces` (\n\t`key` text PRIMARY KEY NOT NULL,\n\t`message` text NOT NULL,\n\t`keep_until` integer NOT NULL\n) WITHOUT ROWID;",
    "CREATE INDEX `nonces_keep_until` ON `nonces` (`keep_until`);",
    "CREATE TABLE `codes` (\n\t`code` text PRIMARY KEY NOT NULL,\n\t`negotiation_id` text NOT NULL\n) WITHOUT ROWID;",
    "CREATE INDEX `codes_negotiation` ON `codes` (`negotiation_id`);",
    "CREATE TABLE `holds` (\n\t`order_id` text PRIMARY KEY NOT NULL,\n\t`negotiation_id` text NOT NULL\n) WITHOUT ROWID;",
    "CREATE INDEX `holds_negotiation` ON `holds` (`negotiation_id`);",
    "CREATE TABLE `budgets` (\n\t`day` text PRIMARY KEY NOT NULL,\n\t`spent` integer NOT NULL\n);",
    "CREATE TABLE `settings` (\n\t`name` text PRIMARY KEY NOT NULL,\n\t`value` text NOT NULL\n);",
    "CREATE TABLE `blocks` (\n\t`agent` text PRIMARY KEY NOT NULL,\n\t`since` integer NOT NULL\n);",
    "CREATE TABLE `reputations` (\n\t`agent` text PRIMARY KEY NOT NULL,\n\t`score` integer NOT NULL,\n\t`deals` integer NOT NULL\n);",
    "CREATE TABLE `jobs` (\n\t`id` text PRIMARY KEY NOT NULL,\n\t`kind` text NOT NULL,\n\t`lane` integer NOT NULL,\n\t`payload` text NOT NULL,\n\t`run_at` integer NOT NULL,\n\t`revision` integer NOT NULL,\n\t`attempts` integer NOT NULL,\n\t`last_error` text\n);",
    "CREATE INDEX `jobs_due` ON `jobs` (`lane`,`run_at`);",
    "CREATE INDEX `jobs_attempts` ON `jobs` (`attempts`);",
    "CREATE TABLE `catalog_state` (\n\t`id` integer PRIMARY KEY NOT NULL,\n\t`active` integer NOT NULL,\n\t`currency` text,\n\t`stale_at` integer,\n\t`summary` text,\n\t`failure` text,\n\t`pending` integer NOT NULL,\n\t`pending_source` text NOT NULL,\n\t`pending_currency` text NOT NULL,\n\t`revision` integer NOT NULL\n);",
    "CREATE TABLE `catalog_batches` (\n\t`batch` integer PRIMARY KEY NOT NULL,\n\t`skus` text NOT NULL\n);",
    "CREATE TABLE `products` (\n\t`sku` text NOT NULL,\n\t`since` integer NOT NULL,\n\t`until` integer,\n\t`gtin` text,\n\t`mpn` text,\n\t`words` text NOT NULL,\n\t`body` text NOT NULL,\n\tPRIMARY KEY(`sku`, `since`)\n);",
    "CREATE INDEX `products_gtin` ON `products` (`gtin`) WHERE gtin is not null;",
    "CREATE INDEX `products_mpn` ON `products` (`mpn`) WHERE mpn is not null;",
    "CREATE TABLE `daily_totals` (\n\t`currency` text NOT NULL,\n\t`day` text NOT NULL,\n\t`shard` integer NOT NULL,\n\t`offers` integer NOT NULL,\n\t`accepts` integer NOT NULL,\n\t`redemptions` integer NOT NULL,\n\t`revenue` integer NOT NULL,\n\t`discount` integer NOT NULL,\n\t`margin` integer NOT NULL,\n\t`margin_base` integer NOT NULL,\n\tPRIMARY KEY(`currency`, `day`, `shard`)\n);",
    "CREATE TABLE `rankings` (\n\t`board` text NOT NULL,\n\t`name` text NOT NULL,\n\t`title` text NOT NULL,\n\t`score` integer NOT NULL,\n\t`deals` integer NOT NULL,\n\t`units` integer NOT NULL,\n\t`discount` integer NOT NULL,\n\t`bids` integer NOT NULL,\n\t`asks` integer NOT NULL,\n\tPRIMARY KEY(`board`, `name`)\n);",
    "CREATE INDEX `rankings_score` ON `rankings` (`board`,`score`,`name`);",
    "CREATE TABLE `search_terms` (\n\t`term` text NOT NULL,\n\t`stage` text NOT NULL,\n\t`negotiation_id` text NOT NULL,\n\tPRIMARY KEY(`term`, `stage`, `negotiation_id`)\n) WITHOUT ROWID;",
    "CREATE TABLE `waiting_reviews` (\n\t`key` text PRIMARY KEY NOT NULL,\n\t`negotiation_id` text NOT NULL\n) WITHOUT ROWID;"
  ],
  [
    "CREATE TABLE `long_lived` (\n\t`negotiation_id` text PRIMARY KEY NOT NULL\n);",
    "CREATE TABLE `policies` (\n\t`version` integer PRIMARY KEY NOT NULL,\n\t`policy` text NOT NULL\n);",
    "CREATE TABLE `changes` (\n\t`subject` text PRIMARY KEY NOT NULL,\n\t`id` text NOT NULL,\n\t`status` text NOT NULL,\n\t`fingerprint` text NOT NULL,\n\t`change` text NOT NULL,\n\t`settings` text\n);",
    "CREATE TABLE `stock_sales` (\n\t`sku` text PRIMARY KEY NOT NULL,\n\t`figure` integer NOT NULL,\n\t`sold` integer NOT NULL,\n\t`counted` integer NOT NULL,\n\t`sold_at` integer NOT NULL\n);",
    "CREATE TABLE `stock_claims` (\n\t`negotiation_id` text NOT NULL,\n\t`sku` text NOT NULL,\n\t`held` integer NOT NULL,\n\t`level` integer NOT NULL,\n\tPRIMARY KEY(`negotiation_id`, `sku`)\n);",
    "CREATE INDEX `stock_claims_held` ON `stock_claims` (`sku`) WHERE held > 0;",
    "ALTER TABLE `products` ADD `held` text;",
    "ALTER TABLE `products` ADD `proposed` text;",
    "CREATE INDEX `products_held` ON `products` (`sku`) WHERE held is not null;"
  ]
];
