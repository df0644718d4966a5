create table customers (id integer primary key, name text not null);
create table orders (id integer primary key, customer integer not null references customers, cents integer not null);

with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 200)
insert into customers select n, 'customer ' || n from numbers;

with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 6000)
insert into orders select n, 1 + n * 7919 % 200, n * 104729 % 9973 from numbers;
