CREATE TABLE `negotiations` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`state` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `events` (
	`negotiation_id` text NOT NULL,
	`revision` integer NOT NULL,
	`event` text NOT NULL,
	PRIMARY KEY(`negotiation_id`, `revision`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `answers` (
	`key` text PRIMARY KEY NOT NULL,
	`fingerprint` text NOT NULL,
	`status` integer NOT NULL,
	`body` text NOT NULL,
	`keep_until` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `answers_keep_until` ON `answers` (`keep_until`);
--> statement-breakpoint
CREATE TABLE `nonces` (
	`key` text PRIMARY KEY NOT NULL,
	`message` text NOT NULL,
	`keep_until` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `nonces_keep_until` ON `nonces` (`keep_until`);
--> statement-breakpoint
CREATE TABLE `codes` (
	`code` text PRIMARY KEY NOT NULL,
	`negotiation_id` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `codes_negotiation` ON `codes` (`negotiation_id`);
--> statement-breakpoint
CREATE TABLE `holds` (
	`order_id` text PRIMARY KEY NOT NULL,
	`negotiation_id` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `holds_negotiation` ON `holds` (`negotiation_id`);
--> statement-breakpoint
CREATE TABLE `budgets` (
	`day` text PRIMARY KEY NOT NULL,
	`spent` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `settings` (
	`name` text PRIMARY KEY NOT NULL,
	`value` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `blocks` (
	`agent` text PRIMARY KEY NOT NULL,
	`since` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `reputations` (
	`agent` text PRIMARY KEY NOT NULL,
	`score` integer NOT NULL,
	`deals` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `jobs` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`lane` integer NOT NULL,
	`payload` text NOT NULL,
	`run_at` integer NOT NULL,
	`revision` integer NOT NULL,
	`attempts` integer NOT NULL,
	`last_error` text
);
--> statement-breakpoint
CREATE INDEX `jobs_due` ON `jobs` (`lane`,`run_at`);
--> statement-breakpoint
CREATE INDEX `jobs_attempts` ON `jobs` (`attempts`);
--> statement-breakpoint
CREATE TABLE `catalog_state` (
	`id` integer PRIMARY KEY NOT NULL,
	`active` integer NOT NULL,
	`currency` text,
	`stale_at` integer,
	`summary` text,
	`failure` text,
	`pending` integer NOT NULL,
	`pending_source` text NOT NULL,
	`pending_currency` text NOT NULL,
	`revision` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `catalog_batches` (
	`batch` integer PRIMARY KEY NOT NULL,
	`skus` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `products` (
	`sku` text NOT NULL,
	`since` integer NOT NULL,
	`until` integer,
	`gtin` text,
	`mpn` text,
	`words` text NOT NULL,
	`body` text NOT NULL,
	PRIMARY KEY(`sku`, `since`)
);
--> statement-breakpoint
CREATE INDEX `products_gtin` ON `products` (`gtin`) WHERE gtin is not null;
--> statement-breakpoint
CREATE INDEX `products_mpn` ON `products` (`mpn`) WHERE mpn is not null;
--> statement-breakpoint
CREATE TABLE `daily_totals` (
	`currency` text NOT NULL,
	`day` text NOT NULL,
	`shard` integer NOT NULL,
	`offers` integer NOT NULL,
	`accepts` integer NOT NULL,
	`redemptions` integer NOT NULL,
	`revenue` integer NOT NULL,
	`discount` integer NOT NULL,
	`margin` integer NOT NULL,
	`margin_base` integer NOT NULL,
	PRIMARY KEY(`currency`, `day`, `shard`)
);
--> statement-breakpoint
CREATE TABLE `rankings` (
	`board` text NOT NULL,
	`name` text NOT NULL,
	`title` text NOT NULL,
	`score` integer NOT NULL,
	`deals` integer NOT NULL,
	`units` integer NOT NULL,
	`discount` integer NOT NULL,
	`bids` integer NOT NULL,
	`asks` integer NOT NULL,
	PRIMARY KEY(`board`, `name`)
);
--> statement-breakpoint
CREATE INDEX `rankings_score` ON `rankings` (`board`,`score`,`name`);
--> statement-breakpoint
CREATE TABLE `search_terms` (
	`term` text NOT NULL,
	`stage` text NOT NULL,
	`negotiation_id` text NOT NULL,
	PRIMARY KEY(`term`, `stage`, `negotiation_id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `waiting_reviews` (
	`key` text PRIMARY KEY NOT NULL,
	`negotiation_id` text NOT NULL
) WITHOUT ROWID;
