create index orders_by_customer on orders (customer, cents);

select name, (select sum(cents) from orders where customer = customers.id) as spent
from customers;
