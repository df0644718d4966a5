create table totals as
select name, (select sum(cents) from orders where customer = customers.id) as spent
from customers;

select name, spent from totals;
