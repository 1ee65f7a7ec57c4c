CREATE TABLE `long_lived` (
	`negotiation_id` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE `budget_days` (
	`day` text NOT NULL,
	`currency` text NOT NULL,
	`used` integer NOT NULL,
	`unlisted` integer NOT NULL,
	`full_at_cap` integer,
	`unlisted_full_at_cap` integer,
	PRIMARY KEY(`day`, `currency`)
);
--> statement-breakpoint
CREATE TABLE `budget_shares` (
	`day` text NOT NULL,
	`currency` text NOT NULL,
	`agent` text NOT NULL,
	`is_listed` integer NOT NULL,
	`unpaid` integer NOT NULL,
	`full_at_cap` integer,
	PRIMARY KEY(`day`, `currency`, `agent`, `is_listed`)
);
--> statement-breakpoint
CREATE INDEX `budget_shares_unlisted` ON `budget_shares` (`day`,`currency`,`unpaid`) WHERE is_listed = 0;
--> statement-breakpoint
CREATE INDEX `budget_shares_full` ON `budget_shares` (`day`,`currency`,`full_at_cap`) WHERE full_at_cap is not null;
--> statement-breakpoint
CREATE TABLE `budget_credits` (
	`day` text NOT NULL,
	`currency` text NOT NULL,
	`agent` text NOT NULL,
	`is_listed` integer NOT NULL,
	`slot` integer NOT NULL,
	`cap` integer NOT NULL,
	`credit` integer NOT NULL,
	PRIMARY KEY(`day`, `currency`, `agent`, `is_listed`, `slot`)
);
--> statement-breakpoint
CREATE TABLE `rate_limits` (
	`key` text PRIMARY KEY NOT NULL,
	`state` text NOT NULL,
	`keep_until` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `model_results` (
	`key` text PRIMARY KEY NOT NULL,
	`result` text,
	`keep_until` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `model_results_keep_until` ON `model_results` (`keep_until`);
--> statement-breakpoint
CREATE TABLE `model_allowances` (
	`key` text PRIMARY KEY NOT NULL,
	`used` integer NOT NULL,
	`keep_until` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `model_allowances_keep_until` ON `model_allowances` (`keep_until`);
--> statement-breakpoint
CREATE TABLE `policies` (
	`version` integer PRIMARY KEY NOT NULL,
	`policy` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `changes` (
	`subject` text PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`status` text NOT NULL,
	`fingerprint` text NOT NULL,
	`change` text NOT NULL,
	`settings` text
);
--> statement-breakpoint
CREATE TABLE `family_updates` (
	`family` text PRIMARY KEY NOT NULL,
	`read_at` integer NOT NULL,
	`skus` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `product_baselines` (
	`sku` text PRIMARY KEY NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `indexed_products` (
	`sku` text PRIMARY KEY NOT NULL,
	`id` integer NOT NULL,
	`words` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE VIRTUAL TABLE `product_terms` USING fts5(sku UNINDEXED, terms, tokenize=ascii, detail=none, content='', contentless_delete=1, contentless_unindexed=1);
--> statement-breakpoint
CREATE TABLE `stock_sales` (
	`sku` text PRIMARY KEY NOT NULL,
	`figure` integer NOT NULL,
	`sold` integer NOT NULL,
	`counted` integer NOT NULL,
	`sold_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `stock_claims` (
	`negotiation_id` text NOT NULL,
	`sku` text NOT NULL,
	`held` integer NOT NULL,
	`level` integer NOT NULL,
	PRIMARY KEY(`negotiation_id`, `sku`)
);
--> statement-breakpoint
CREATE INDEX `stock_claims_held` ON `stock_claims` (`sku`) WHERE held > 0;
--> statement-breakpoint
CREATE TABLE `orders` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`state` text NOT NULL,
	`keep_until` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `orders_keep_until` ON `orders` (`keep_until`);
--> statement-breakpoint
CREATE TABLE `sales_days` (
	`day` text NOT NULL,
	`currency` text NOT NULL,
	`revision` integer NOT NULL,
	`lines` integer NOT NULL,
	`costed_lines` integer NOT NULL,
	`plain_orders` integer NOT NULL,
	PRIMARY KEY(`day`, `currency`)
);
--> statement-breakpoint
CREATE TABLE `product_sales` (
	`day` text NOT NULL,
	`currency` text NOT NULL,
	`family` text NOT NULL,
	`product_group` text NOT NULL,
	`lines` integer NOT NULL,
	`profit` integer NOT NULL,
	`offer_lines` integer NOT NULL,
	`offer_profit` integer NOT NULL,
	`offer_list_profit` integer NOT NULL,
	PRIMARY KEY(`day`, `currency`, `family`)
);
--> statement-breakpoint
CREATE TABLE `trials` (
	`day` text PRIMARY KEY NOT NULL,
	`currency` text NOT NULL,
	`control` integer NOT NULL,
	`revision` integer NOT NULL,
	`plan` text NOT NULL,
	`results` text,
	`usual` text
);
--> statement-breakpoint
CREATE TABLE `unreported` (
	`negotiation_id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`listing` text
) WITHOUT ROWID;
--> statement-breakpoint
DROP INDEX `jobs_attempts`;
--> statement-breakpoint
CREATE INDEX `jobs_failing` ON `jobs` (`id`) WHERE last_error is not null;
--> statement-breakpoint
ALTER TABLE `negotiations` ADD `events` text DEFAULT '' NOT NULL;
--> statement-breakpoint
ALTER TABLE `answers` ADD `base_key` text;
--> statement-breakpoint
ALTER TABLE `catalog_state` ADD `index_after` text DEFAULT '';
--> statement-breakpoint
ALTER TABLE `catalog_state` ADD `index_count` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE `catalog_state` ADD `updates` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE `catalog_state` ADD `removed_by_updates` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE `products` ADD `family` text;
--> statement-breakpoint
ALTER TABLE `products` ADD `held` text;
--> statement-breakpoint
ALTER TABLE `products` ADD `kept` text;
--> statement-breakpoint
CREATE INDEX `products_family` ON `products` (`family`) WHERE family is not null;
--> statement-breakpoint
CREATE INDEX `products_held` ON `products` (`sku`) WHERE held is not null;
--> statement-breakpoint
INSERT INTO settings SELECT 'reports_rebuild', '{"last":"' || id || '","keptDay":"9999-12-31"}' FROM negotiations ORDER BY id DESC LIMIT 1;
--> statement-breakpoint
INSERT INTO settings SELECT 'reports_pruned_up_to', '"' || max(day) || '"' FROM daily_totals HAVING sum(offers) > (SELECT count(*) FROM negotiations);
