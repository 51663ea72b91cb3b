export { groupBy } from '../model/order.ts';
