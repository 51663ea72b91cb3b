import { expect, test } from 'vitest';
import { maskCredentials } from '../../../src/model/credentials.ts';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { disk, event, pod } from '../../support/objects.ts';

test.each([
  'mount -t cifs -o username=svc,password=hunter2,vers=3.0 //nas/share',
  'mount -t cifs -o user=svc%hunter2 //nas/share',
  'mount -t ceph -o name=admin,secret=hunter2== 10.0.0.1:/',
  'proxyconnect tcp: http://svc:hunter2@proxy:3128: refused',
  'dial postgres://svc:a/b@hunter2@db/shop failed',
  'svc:hunter2@tcp(db:3306)/shop',
  'GET https://s3.example/x?X-Amz-Signature=hunter2&X-Amz-Date=1',
  'GET https://blob.example/x?sv=1&sig=hunter2',
  'AccountName=a;AccountKey=hunter2;EndpointSuffix=x',
  'body: {"client_secret": "hunter2 x", "grant": "none"}',
  'body: "{\\"password\\":\\"hunter2\\"}"',
  'config {User:svc Password:hunter2}',
  'ran rbd map --id admin --key hunter2',
  'iscsiadm -n node.session.auth.password -v hunter2',
  'Authorization: Bearer hunter2.abc',
  'PGPASSWORD="hunter2 x" psql',
  '-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----',
])('masks %s', (text) => {
  expect(maskCredentials(text)).not.toContain('hunter2');
});

test.each([
  'secret "db-password" not found',
  'failed to refresh the token: adal: Refresh request failed',
  'pulling https://registry.example:5000/shop/web@sha256:0123 failed',
  "couldn't find key password in Secret shop/db",
  'secretName=db, bearer token is expired',
])('leaves %s', (text) => {
  expect(maskCredentials(text)).toBe(text);
});

test('no incident quotes a password from an event or a status', () => {
  const mounting = pod('db', { node: 'a', waiting: 'ContainerCreating', age: '20m', claims: ['data'] });
  const { incidents } = diagnosisOf([
    mounting,
    disk('data', { on: 'a' }),
    event(mounting, 'FailedMount', 'MountVolume.SetUp failed for volume "pv-data": -o username=svc,password=hunter2'),
    pod('web', { node: 'a', waiting: 'ErrImagePull', age: '20m', message: 'http://svc:hunter2@proxy refused' }),
  ]);
  expect(JSON.stringify(incidents)).toMatch(/password=\*\*\*.*svc:\*\*\*@proxy/);
  expect(JSON.stringify(incidents)).not.toContain('hunter2');
});
