CREATE TABLE "long_lived" (
	"negotiation_id" text COLLATE "C" PRIMARY KEY NOT NULL
);
