select name, (select sum(cents) from orders where customer = customers.id) as spent
from customers;
